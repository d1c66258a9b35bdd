{{ config(materialized="table", duplicate_key=["k"], distributed_by=["k"]) }}

select * from {{ source("raw", "sample") }}
