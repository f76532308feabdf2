glovebox_part(engine USES net
  SOURCES claude_code_engine.cpp claude_code_setup.cpp conversation.cpp digest.cpp direct_engine.cpp
          direct_intent.cpp history.cpp model_client.cpp native_engine.cpp output_check.cpp retry_policy.cpp
          speech.cpp turn_context.cpp turn_trail.cpp user_message.cpp)
glovebox_embed(glovebox_engine kSystemPrompt system_prompt.txt)
