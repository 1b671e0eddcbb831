// A shop's daily report: objects, closures, sorting, strings, regular expressions and JSON.
// Nothing throws, since uftrace does not survive the longjmp behind that.
var GOODS = ["lamp", "desk", "chair", "shelf", "rug", "clock", "vase", "stool"];

function generator(seed) {
    return function (limit) {
        seed = (seed * 16807) % 2147483647;
        return seed % limit;
    };
}

function Order(id, random) {
    this.id = id;
    this.customer = "customer-" + random(25);
    this.lines = [];
    for (var i = random(4); i >= 0; i--)
        this.lines.push({ good: GOODS[random(GOODS.length)], count: 1 + random(5), cents: random(9000) });
}

function value(order) {
    return order.lines.reduce(function (sum, line) { return sum + line.count * line.cents; }, 0);
}

function waysToPay(cents, coins) {
    if (cents === 0)
        return 1;
    if (cents < 0 || coins.length === 0)
        return 0;
    return waysToPay(cents - coins[0], coins) + waysToPay(cents, coins.slice(1));
}

function report(orders) {
    var spent = {};
    orders.forEach(function (order) {
        spent[order.customer] = (spent[order.customer] || 0) + value(order);
    });
    return Object.keys(spent)
        .sort(function (a, b) { return spent[b] - spent[a] || (a < b ? -1 : 1); })
        .map(function (name) { return name.replace(/^(\w)\w*-/, "$1#").toUpperCase() + ": " + spent[name]; })
        .join("\n");
}

function unit(day) {
    var random = generator(day + 1), orders = [], hash = waysToPay(40, [20, 10, 5, 2]);
    for (var id = 0; id < 100; id++)
        orders.push(new Order(id, random));

    var text = report(JSON.parse(JSON.stringify(orders)));
    for (var i = 0; i < text.length; i++)
        hash = (hash * 33 + text.charCodeAt(i)) % 1000000007;
    return hash;
}
