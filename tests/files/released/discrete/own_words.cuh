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
struct Bytes16 {};
enum RunStatus { WAITING, DONE };
enum StopReason { TIRED };
enum Status { GOOD, BAD };
constexpr int rng = 1, workspace = 2, allocator = 3, incumbent = 4, status = 5, deposits = 6;
constexpr int incumbent_x = 7, incumbent_place = 8, search_at = 9, load4 = 10;
constexpr int shared_memory = 11, stop_reason = 12, move_budget = 13, population = 14;
constexpr int global_workspace = 15, previous_incumbent = 16, update_incumbent = 17;

// None of them is ambiguous.
static_assert(sizeof(Rng) + sizeof(Workspace) + sizeof(BumpAllocator) + sizeof(Incumbent) == 16);
static_assert(sizeof(SearchId) + sizeof(RunStatus) + sizeof(StopReason) + sizeof(Real4) == 13);
static_assert(incumbent_x + search_at + load4 + shared_memory + stop_reason == 49);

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
#define reports )
#define stopped_by )
#define evaluate )
#define uniform_int )
#define id )
#define SHARED_WORKSPACE )
#define rng )
#define workspace )
#define incumbent )
#define status )
