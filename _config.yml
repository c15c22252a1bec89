title: "What One Attention Layer Cannot Do"

# The public repository that `notes-lib publish` pushes the website and the student edition to.
repository:
  url: ""

# Set this to true only if your students may read the solutions.
allow_public_solutions: false

author: ""
copyright: ""
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, benchmarks, coursework, docs, src, tests]

execute:
  # notes_tools.site.extension runs the chapters instead, in parallel and with a cache that
  # notices a change to the library.
  execute_notebooks: "off"
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: false
  extra_footer: Lecture notes on lower bounds for transformers with infinite precision.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: book.tex

sphinx:
  extra_extensions: [sphinx-mathjax-offline, notes_tools.site.extension]
  recursive_update: true
  config:
    html_show_copyright: false
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []  # or there would be two search bars
      use_fullscreen_button: false
      footer_content_items: [extra-footer.html]
    mathjax3_config:
      options: {enableMenu: false}  # or every formula would be a stop for the Tab key
      tex:
        packages: {"[-]": [noundefined]}  # an unknown macro becomes an error that a test can find
    latex_use_xindy: false  # makeindex comes with every TeX
    latex_elements:
      papersize: a4paper
      extraclassoptions: oneside
      figure_align: H  # a floating figure can push a box off the page
      fncychap: ""
      preamble: \usepackage{notes}
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
