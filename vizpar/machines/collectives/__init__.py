"""Communication patterns as data, and the one executor that applies and prices them."""
