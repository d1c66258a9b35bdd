CREATE TABLE stores (
    store_code VARCHAR(16) NOT NULL,
    region VARCHAR(16) NOT NULL,
    opened DATE NOT NULL
)
DUPLICATE KEY (store_code);

CREATE TABLE products (
    product_id INT NOT NULL,
    sku VARCHAR(24) NOT NULL,
    title STRING NOT NULL,
    category VARCHAR(16) NOT NULL,
    brand VARCHAR(24),
    price DECIMAL(10,2) NOT NULL,
    weight DOUBLE
)
DUPLICATE KEY (product_id);

CREATE TABLE customers (
    customer_id BIGINT NOT NULL,
    email VARCHAR(64) NOT NULL,
    country VARCHAR(2) NOT NULL,
    tier VARCHAR(8),
    birth_year SMALLINT,
    joined DATE NOT NULL,
    referrer_id BIGINT
)
DUPLICATE KEY (customer_id);

CREATE TABLE refunds (
    order_id BIGINT NOT NULL,
    line TINYINT NOT NULL,
    email VARCHAR(64) NOT NULL,
    reason VARCHAR(16),
    refunded DECIMAL(12,2) NOT NULL
)
DUPLICATE KEY (order_id, line);

CREATE TABLE sales (
    order_id BIGINT NOT NULL,
    line TINYINT NOT NULL,
    sold_at DATETIME NOT NULL,
    customer_id BIGINT,
    product_id INT NOT NULL,
    store_code VARCHAR(16) NOT NULL,
    channel VARCHAR(8) NOT NULL,
    quantity SMALLINT NOT NULL,
    amount DECIMAL(12,2) NOT NULL,
    discount DOUBLE,
    coupon VARCHAR(16),
    session_key VARCHAR(32) NOT NULL,
    landing_page STRING NOT NULL
)
DUPLICATE KEY (order_id, line);
