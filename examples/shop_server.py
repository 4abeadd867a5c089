"""A small MCP server. `tokenloupe mcp` has recorded its tools in .tokenloupe/mcp/shop.json."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop", instructions="Look an order up before you promise anything about it.")


@server.tool()
def find_order(number: str) -> str:
    """Return an order's items, its state and its delivery date, given the number on the customer's receipt."""
    return f"Order {number} left the depot on Monday."


@server.tool()
def refund_order(number: str, cents: int, reason: str) -> str:
    """Refund part of an order, or all of it. Ask the customer first, as a refund cannot be taken back."""
    return f"Refunded {cents} cents of order {number}: {reason}"


if __name__ == "__main__":
    server.run()
