CREATE TABLE events (id INT, page STRING);
