"""The chapters' own code: a module of figures for each, and the helpers that they compute with.

These modules use only the library's public names. One that imports Matplotlib does nothing but
draw, so that a cell can still compute where there is no Matplotlib.
"""
