"""A rig in which a model or a person solves tasks through Glovebox's tools or Playwright MCP's."""
