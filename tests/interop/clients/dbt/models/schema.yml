version: 2
sources:
  - name: raw
    schema: "{{ target.schema }}"
    tables:
      - name: sample
models:
  - name: latest
    columns:
      - name: k
        data_tests: [unique, not_null]
