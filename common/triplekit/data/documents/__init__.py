"""PDF, Word, HTML, Markdown and e-mail as plain text. The parsers run in processes of their own."""
