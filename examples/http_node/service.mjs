// A small shop that takes no idempotency keys. It prints its address. /test/state is for the lab.
import { createServer } from "node:http";
import { randomUUID } from "node:crypto";

const fresh = () => ({
  orders: [
    { id: "o1", cents: 1200, status: "returned" },
    { id: "o2", cents: 4500, status: "returned" },
  ],
  refunds: [],
});
let state = fresh();

function answer(method, { pathname, searchParams }, body) {
  const route = `${method} ${pathname}`;
  if (route === "DELETE /test/state") state = fresh();
  if (pathname === "/test/state") return [200, state];
  if (route === "GET /orders") return [200, state.orders];
  if (route === "GET /refunds") {
    const order = searchParams.get("order_id");
    return [200, state.refunds.filter((one) => !order || one.order_id === order)];
  }
  if (route === "POST /refunds" && state.orders.some((one) => one.id === body.order_id)) {
    state.refunds.push({ id: randomUUID(), order_id: body.order_id, cents: body.cents });
    return [201, state.refunds.at(-1)];
  }
  return [404, { error: "not found" }];
}

const server = createServer(async (request, response) => {
  let text = "";
  for await (const part of request) text += part;
  const url = new URL(request.url, "http://127.0.0.1");
  const [status, value] = answer(request.method, url, JSON.parse(text || "{}"));
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(value));
});
server.listen(Number(process.argv[2] ?? 8421), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
