version: 2
sources:
  - name: raw
    schema: "{{ target.schema }}"
    tables:
      - name: sample
models:
  # The adapter keeps only the columns that are listed.
  - name: latest
    columns:
      - name: k
        data_tests: [unique, not_null]
      - name: money
      - name: day
