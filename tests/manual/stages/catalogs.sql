CREATE TABLE customers (id INT, name STRING);
INSERT INTO customers VALUES (1, 'Ann');
