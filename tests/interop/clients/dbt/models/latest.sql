{{ config(materialized="incremental", unique_key=["k"], distributed_by=["k"]) }}

select k, money, day from {{ source("raw", "sample") }}
{% if is_incremental() %}
where day > (select max(day) from {{ this }})
{% endif %}
