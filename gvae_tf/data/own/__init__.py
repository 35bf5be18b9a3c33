"""Users' own data: folders, CSV files, TFDS data sets and arrays, all prepared into one form."""
