-- Finds `shop:1005` and `shop:#1005` by the shop's own number. Other orders are not in it.
create index orders_by_shop_number on orders (ltrim(split_part(key, ':', -1), '#'))
where strpos(key, ':') > 0;
