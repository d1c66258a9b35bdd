SELECT * FROM sales INTO OUTFILE 'file:///srv/files/trips/' FORMAT AS PARQUET;
SELECT * FROM sales INTO OUTFILE 'file:///srv/files/trips/' FORMAT AS csv_with_names
PROPERTIES ("column_separator" = ",");
