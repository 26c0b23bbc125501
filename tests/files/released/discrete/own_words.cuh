// Common words that version 0.1 leaves to a problem's file.
#pragma once

struct Rng { int state; };
struct Workspace { int bytes; };
struct BumpAllocator { int top; };
struct Incumbent { int value; };
struct SearchId { int value; };
struct AcoProblem {};
struct ColonyState {};
struct PheromoneUpdate {};
struct Real4 {};
struct Request {};
enum RunStatus { WAITING, DONE };
enum StopReason { TIRED };
enum Status { GOOD, BAD };
constexpr int rng = 1, workspace = 2, allocator = 3, incumbent = 4, status = 5, deposits = 6;
constexpr int incumbent_x = 7, incumbent_place = 8, search_at = 9, workspace_in_memory = 10;
constexpr int shared_memory = 11, stop_reason = 12, move_budget = 13, population = 14;

// A member of Basics would hide the file's own constant.
struct Derived : Basics {
    static_assert(rng + workspace + allocator + incumbent + status == 15);
};

// A macro reaches into a namespace, and into members and variables.
#define Incumbent )
#define Workspace )
#define RunStatus )
#define SearchId )
#define Rng )
#define incumbents )
#define workspaces )
#define workspace_bytes )
#define statuses )
#define stop )
#define id )
#define IN_SHARED_MEMORY )
#define rng )
#define workspace )
#define incumbent )
#define status )
