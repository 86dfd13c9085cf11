//! The countersign command and its MCP server.
