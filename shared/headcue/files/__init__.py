"""Reading the tables and model files that users bring, and writing results safely."""
