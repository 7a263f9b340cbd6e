app: librarian
actions:
  - action: Books.List
    reason: To find the book that you name.
  - action: Books.Borrow
    reason: To borrow it for you.
