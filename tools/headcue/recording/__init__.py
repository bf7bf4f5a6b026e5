"""The bus in a file: recording, replaying and exporting."""
