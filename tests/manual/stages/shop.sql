-- What the quick start leaves, for every page that does not create the database itself.
CREATE DATABASE shop;
CREATE TABLE shop.sales (day DATE NOT NULL, city VARCHAR(40), amount DECIMAL(12, 2))
DUPLICATE KEY (day, city) AUTO PARTITION BY RANGE (date_trunc(day, 'month')) ();
INSERT INTO shop.sales VALUES
    ('2026-01-02', 'Oslo', 19.90), ('2026-01-02', 'Lima', 5.00), ('2026-02-03', 'Oslo', 7.25);
