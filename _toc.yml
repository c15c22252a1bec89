# To drop a page, delete its line here, and keep its file. To drop a part, delete all its lines.
format: jb-book
root: book/index
parts:
  - caption: I. Transformers
    chapters:
      - file: book/01-recurrence
      - file: book/02-self-attention
      - file: book/03-transformer
  - caption: II. The theorems
    chapters:
      - file: book/04-model
      - file: book/05-vc-dimension
      - file: book/06-composition
      - file: book/07-sum2
      - file: book/08-palindromes
      - file: book/09-communication
  - caption: III. Beyond the paper
    chapters:
      - file: book/10-how-large
      - file: book/11-ways-around
      - file: book/12-training
  - caption: IV. Your own model
    chapters:
      - file: book/13-real-block
      - file: book/14-every-word
  - caption: Coursework
    chapters:
      - file: book/coursework
      - file: book/problem-sets/ps1
      - file: book/problem-sets/ps2
      - file: book/problem-sets/ps3
      - file: book/problem-sets/ps4
      - file: book/problem-sets/ps5
  - caption: Reference
    chapters:
      - file: book/running
      - file: book/reference
      - file: book/map
      - file: book/notation
      - file: book/paper-notes
      - file: book/proofs
      - file: book/bibliography
