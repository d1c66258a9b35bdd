-- Every query has one right answer, and one spelling for all the engines.

-- 1. A star join, written with the dimensions first.
SELECT region, category, sum(amount) AS revenue
FROM stores t, products p, sales s
WHERE s.store_code = t.store_code AND s.product_id = p.product_id
GROUP BY region, category ORDER BY region, category;

-- 2. A star join whose selective table comes last.
SELECT country, category, count(*) AS line_count, sum(amount) AS revenue
FROM sales s
JOIN customers c ON s.customer_id = c.customer_id
JOIN products p ON s.product_id = p.product_id
JOIN stores t ON s.store_code = t.store_code
WHERE region = 'islands' AND tier = 'gold'
GROUP BY country, category ORDER BY country, category;

-- 3. A left join on sparse keys, some of them NULL.
SELECT coalesce(tier, 'none') AS tier_name, count(*) AS line_count, count(c.customer_id) AS known
FROM sales s LEFT JOIN customers c ON s.customer_id = c.customer_id
GROUP BY coalesce(tier, 'none') ORDER BY tier_name;

-- 4. A left join on two columns that mostly misses.
SELECT channel, count(*) AS line_count, count(refunded) AS refund_count, sum(refunded) AS paid_back
FROM sales s LEFT JOIN refunds r ON s.order_id = r.order_id AND s.line = r.line
GROUP BY channel ORDER BY channel;

-- 5. A left join that keeps its smaller side.
SELECT category, count(*) AS line_count, count(order_id) AS matched
FROM products p LEFT JOIN sales s ON p.product_id = s.product_id AND s.quantity >= 10
GROUP BY category ORDER BY category;

-- 6. A full join of two aggregates.
SELECT count(*) AS people, count(a.spent) AS on_web, count(b.spent) AS on_phone,
       sum(a.spent - b.spent) AS gap
FROM (SELECT customer_id, sum(amount) AS spent FROM sales WHERE channel = 'web' GROUP BY customer_id) a
FULL OUTER JOIN
     (SELECT customer_id, sum(amount) AS spent FROM sales WHERE channel = 'phone' GROUP BY customer_id) b
ON a.customer_id = b.customer_id;

-- 7. An anti join against the large side.
SELECT country, count(*) AS idle
FROM customers c
WHERE NOT EXISTS (SELECT 1 FROM sales s WHERE s.customer_id = c.customer_id AND s.channel = 'app')
GROUP BY country ORDER BY country;

-- 8. NOT IN, with NULLs on its left.
SELECT channel, count(*) AS line_count
FROM sales
WHERE customer_id NOT IN (SELECT customer_id FROM customers WHERE tier = 'bronze')
GROUP BY channel ORDER BY channel;

-- 9. A semi join on long strings.
SELECT count(*) AS line_count, sum(amount) AS revenue
FROM sales
WHERE session_key IN (SELECT session_key FROM sales WHERE quantity >= 11);

-- 10. A join on strings.
SELECT country, coalesce(reason, 'unknown') AS cause, sum(refunded) AS paid_back
FROM refunds r JOIN customers c ON r.email = c.email
GROUP BY country, coalesce(reason, 'unknown') ORDER BY country, cause;

-- 11. A skewed self join, then Top-N.
SELECT a.email AS referrer, count(*) AS referred
FROM customers a JOIN customers b ON b.referrer_id = a.customer_id
GROUP BY a.email ORDER BY referred DESC, referrer LIMIT 20;

-- 12. A many-to-many self join with an inequality.
SELECT a.product_id AS first_id, b.product_id AS second_id, count(*) AS together
FROM sales a JOIN sales b ON a.order_id = b.order_id AND a.product_id < b.product_id
WHERE a.channel = 'phone' AND b.channel = 'phone'
GROUP BY a.product_id, b.product_id ORDER BY together DESC, first_id, second_id LIMIT 20;

-- 13. Millions of groups on a prefix of the key.
SELECT order_id, sum(amount) AS total, max(quantity) AS most
FROM sales GROUP BY order_id ORDER BY total DESC, order_id LIMIT 20;

-- 14. Millions of groups on two integers.
SELECT customer_id, product_id, sum(quantity) AS units
FROM sales WHERE customer_id IS NOT NULL
GROUP BY customer_id, product_id ORDER BY units DESC, customer_id, product_id LIMIT 20;

-- 15. Millions of groups on a random string.
SELECT session_key, count(*) AS line_count, sum(amount) AS total
FROM sales GROUP BY session_key ORDER BY total DESC, session_key LIMIT 20;

-- 16. Skewed groups on a long string.
SELECT landing_page, count(*) AS visits, avg(discount) AS mean_discount
FROM sales GROUP BY landing_page ORDER BY visits DESC, landing_page LIMIT 20;

-- 17. Several DISTINCT aggregates.
SELECT channel, count(DISTINCT customer_id) AS people, count(DISTINCT product_id) AS goods,
       count(DISTINCT coupon) AS coupons
FROM sales GROUP BY channel ORDER BY channel;

-- 18. DISTINCT rows of mixed types, with NULLs.
SELECT count(*) AS combinations FROM (SELECT DISTINCT store_code, product_id, coupon FROM sales) d;

-- 19. A histogram of an aggregate.
SELECT order_count, count(*) AS people
FROM (SELECT customer_id, count(DISTINCT order_id) AS order_count FROM sales GROUP BY customer_id) d
GROUP BY order_count ORDER BY order_count LIMIT 50;

-- 20. String functions as grouping keys.
SELECT upper(substring(session_key, 1, 2)) AS prefix, count(*) AS line_count,
       max(concat(channel, '/', store_code)) AS last_outlet
FROM sales GROUP BY upper(substring(session_key, 1, 2)) ORDER BY prefix;

-- 21. LIKE with several parts.
SELECT channel, count(*) AS visits
FROM sales
WHERE landing_page LIKE '%/solar/%wool%from=%' OR landing_page LIKE 'https://gifts.%77'
GROUP BY channel ORDER BY channel;

-- 22. A regular expression on every row.
SELECT regexp_replace(landing_page, '-[0-9]+.*$', '') AS section, count(*) AS visits
FROM sales GROUP BY section ORDER BY visits DESC, section LIMIT 20;

-- 23. Rewriting strings.
SELECT country, sum(char_length(replace(email, '.example', ''))) AS letters, min(lower(email)) AS first_email
FROM customers GROUP BY country ORDER BY country;

-- 24. Top-N after joins.
SELECT order_id, line, email, title, amount
FROM sales s
JOIN customers c ON s.customer_id = c.customer_id
JOIN products p ON s.product_id = p.product_id
WHERE birth_year < 1980
ORDER BY amount DESC, order_id, line LIMIT 50;

-- 25. A wide Top-N on a column with NULLs.
SELECT * FROM sales ORDER BY discount DESC NULLS LAST, session_key, order_id, line LIMIT 100;

-- 26. A deep offset.
SELECT email, joined FROM customers ORDER BY joined DESC, email LIMIT 20 OFFSET 50000;

-- 27. Calendar fields and conditional aggregates.
SELECT year(sold_at) AS sale_year, month(sold_at) AS sale_month,
       sum(CASE WHEN coupon IS NULL THEN amount ELSE 0 END) AS plain_revenue,
       count(discount) AS discounted, sum(quantity * coalesce(discount, 0)) AS given_away
FROM sales GROUP BY year(sold_at), month(sold_at) ORDER BY sale_year, sale_month;

-- 28. A narrow range of a column that follows the key loosely.
SELECT store_code, sum(amount) AS revenue
FROM sales WHERE sold_at >= '2024-03-01 00:00:00' AND sold_at < '2024-03-08 00:00:00'
GROUP BY store_code ORDER BY revenue DESC, store_code LIMIT 10;

-- 29. A correlated aggregate.
SELECT category, count(*) AS record_sales
FROM sales s JOIN products p ON s.product_id = p.product_id
WHERE title LIKE 'copper%'
  AND s.amount = (SELECT max(o.amount) FROM sales o WHERE o.product_id = p.product_id)
GROUP BY category ORDER BY category;

-- 30. A common table expression that is read twice.
WITH spending AS (SELECT customer_id, sum(amount) AS spent FROM sales GROUP BY customer_id)
SELECT country, count(*) AS big_spenders
FROM spending s JOIN customers c ON s.customer_id = c.customer_id
WHERE spent * 5000 > (SELECT max(spent) FROM spending)
GROUP BY country ORDER BY country;

-- 31. A union that removes duplicates.
SELECT count(*) AS order_count
FROM (SELECT order_id FROM refunds UNION DISTINCT SELECT order_id FROM sales WHERE discount > 0.3) u;

-- 32. A disjunction across a join, and a list of strings.
SELECT brand, sum(quantity * price) AS list_value
FROM sales s JOIN products p ON s.product_id = p.product_id
WHERE brand IS NOT NULL
  AND ((category IN ('toys', 'pets') AND channel = 'app') OR (weight > 18 AND quantity > 5))
GROUP BY brand ORDER BY list_value DESC, brand LIMIT 20;
