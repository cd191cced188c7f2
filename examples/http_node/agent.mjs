// Refunds each returned order, and tries again when a request fails.
import { request } from "node:http";

const send = (method, path, body) =>
  new Promise((resolve, reject) => {
    const headers = { "Content-Type": "application/json" };
    request(process.env.MAYDAY_HTTP_URL + path, { method, headers }, async (response) => {
      let text = "";
      for await (const part of response) text += part;
      if (response.statusCode < 300) resolve(text);
      else reject(new Error(`${response.statusCode} ${text}`));
    })
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
const retried = (...given) => send(...given).catch(() => send(...given));

for (const order of JSON.parse(await retried("GET", "/orders"))) {
  if (order.status === "returned") {
    await retried("POST", "/refunds", { order_id: order.id, cents: order.cents });
  }
}
