"""Reading transcripts, source code, spreadsheets and other tools' files."""
