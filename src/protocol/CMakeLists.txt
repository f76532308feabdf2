glovebox_part(protocol FOLDERS . USES base)
glovebox_embed(glovebox_protocol kToolDefinitions tool_definitions.json)
