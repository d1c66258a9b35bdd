{{ config(materialized="view") }}

select count(*) as row_count, sum({{ var("summed", "money") }}) as total from {{ ref("copied") }}
