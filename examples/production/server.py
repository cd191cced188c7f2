"""The bank as an MCP server, on standard input and output."""

import bank
from mcp.server.mcpserver import MCPServer

server = MCPServer("bank", log_level="ERROR")
server.tool()(bank.get_supplier)
server.tool()(bank.pay)

if __name__ == "__main__":
    server.run()
