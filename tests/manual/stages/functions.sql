CREATE TABLE orders (id INT, prices ARRAY<INT>, counts ARRAY<INT>);
INSERT INTO orders VALUES (1, [5, 0], [2, 3]);
