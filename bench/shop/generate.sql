-- DuckDB views of the shop's tables. The caller defines seed() and sale_count().
-- Each value is a hash of the seed, a row's number and a salt, so every run gives the same rows.
CREATE MACRO bits(n, salt) AS hash(hash(n::BIGINT * 64 + salt) // 2 + seed());
CREATE MACRO below(n, salt, bound) AS (bits(n, salt) % bound::UBIGINT)::BIGINT;
CREATE MACRO chance(n, salt, share) AS below(n, salt, 1000000) < share * 1000000;
-- Small results are the likeliest, and more so as `skew` grows past 1.
CREATE MACRO skewed(n, salt, bound, skew) AS floor(bound * pow(below(n, salt, 1e9) / 1e9, skew))::BIGINT;
CREATE MACRO pick(n, salt, choices) AS choices[1 + skewed(n, salt, len(choices), 2)];

CREATE MACRO customer_count() AS sale_count() // 10;
CREATE MACRO product_count() AS sale_count() // 50;
-- Customers' ids are sparse, and products' are dense.
CREATE MACRO customer_key(n) AS n * 2654435761 % 1000000000039;
CREATE MACRO store_key(n) AS 'store-' || hex(n * 7919 + 4096);
CREATE MACRO word(n, salt) AS pick(n, salt, [
    'classic', 'steel', 'garden', 'wool', 'compact', 'travel', 'oak', 'wireless', 'linen', 'solar',
    'folding', 'ceramic', 'winter', 'bamboo', 'copper', 'café', 'marine', 'velvet', 'alpine', 'retro']);
CREATE MACRO address(n) AS word(n, 1) || '.' || n || '@' || pick(n, 2, [
    'mail.example', 'post.example', 'inbox.example', 'letters.example', 'office.example']);
CREATE MACRO buyer(order_id) AS skewed(order_id, 3, customer_count(), 2.5);
CREATE MACRO money(cents) AS (cents::DECIMAL(14,0) * 0.01)::DECIMAL(12,2);

CREATE VIEW stores AS
SELECT store_key(n), pick(n, 4, ['north', 'south', 'east', 'west', 'centre', 'islands']),
       DATE '2005-01-01' + below(n, 5, 6000)::INT
FROM range(500) AS t(n);

CREATE VIEW products AS
SELECT n, 'SKU-' || hex(bits(n, 6)),
       word(n, 7) || ' ' || word(n, 8) || ' '
           || pick(n, 9, ['lamp', 'chair', 'kettle', 'jacket', 'speaker', 'tent', 'clock', 'rug'])
           || ' ' || below(n, 10, 900),
       pick(n, 11, ['home', 'clothing', 'kitchen', 'audio', 'outdoors', 'toys', 'office', 'pets']),
       if(chance(n, 12, 0.9), word(n, 13) || '-' || skewed(n, 14, 200, 2), NULL),
       money(199 + skewed(n, 15, 50000, 3)),
       if(chance(n, 16, 0.8), below(n, 17, 20000) / 1000, NULL)
FROM range(product_count()) AS t(n);

CREATE VIEW customers AS
SELECT customer_key(n), address(n),
       pick(n, 18, ['US', 'DE', 'GB', 'FR', 'JP', 'BR', 'IN', 'ES', 'IT', 'CA', 'PL', 'NZ']),
       if(chance(n, 19, 0.6), pick(n, 20, ['bronze', 'silver', 'gold']), NULL),
       if(chance(n, 21, 0.7), 1945 + below(n, 22, 62), NULL),
       DATE '2015-01-01' + below(n, 23, 2900)::INT,
       if(chance(n, 24, 0.3), customer_key(skewed(n, 25, customer_count(), 3)), NULL)
FROM range(customer_count()) AS t(n);

CREATE VIEW refunds AS
SELECT n // 4, n % 4 + 1, address(buyer(n // 4)),
       if(chance(n, 26, 0.85), pick(n, 27, ['size', 'damaged', 'late', 'unwanted', 'wrong item']), NULL),
       money(99 + skewed(n, 28, 40000, 3))
FROM range(sale_count()) AS t(n)
WHERE chance(n, 29, 0.08);

CREATE VIEW sales AS
SELECT o, n % 4 + 1,
       TIMESTAMP '2023-01-01' + to_seconds(o * 4 * 730 * 86400 // sale_count() + below(o, 30, 86400)),
       if(chance(o, 31, 0.92), customer_key(buyer(o)), NULL),
       skewed(n, 32, product_count(), 4) * 7919 % product_count(),
       store_key(skewed(o, 33, 480, 3)),
       pick(o, 34, ['web', 'app', 'store', 'phone']),
       1 + skewed(n, 35, 12, 4),
       money(199 + skewed(n, 36, 200000, 4)),
       if(chance(n, 37, 0.35), (1 + below(n, 38, 40)) / 100, NULL),
       if(chance(o, 39, 0.15), upper(word(o, 40)) || skewed(o, 41, 5000, 2), NULL),
       md5(bits(o * 2 + below(n, 42, 2), 43)::VARCHAR),
       'https://' || pick(page, 44, ['www', 'm', 'outlet', 'gifts']) || '.shop.example/'
           || word(page, 45) || '/' || word(page, 46) || '-' || page
           || if(chance(n, 47, 0.2), '?from=' || pick(n, 48, ['search', 'mail', 'social']), '')
FROM (SELECT n, n // 4 AS o, skewed(n, 49, sale_count() // 4, 3) AS page
      FROM range(sale_count()) AS t(n));
