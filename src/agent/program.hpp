#pragma once

#include "glovebox/agent/door_address.hpp"

// The agent's two programs differ only in how they reach the door.
namespace glovebox::agent {

// Throws an Error outside a sandbox.
using DoorFinder = Task<DoorAddress> (*)();

int run_program(int argc, char** argv, DoorFinder find_door);

// Empty if it is not set.
std::string variable(const char* name);

}  // namespace glovebox::agent
