"""The routes that show a document's pages and download its file, and the form field that takes one."""
