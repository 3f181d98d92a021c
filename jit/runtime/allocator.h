#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// The C library's allocator as compiled code sees it. What an initialiser allocates becomes part
/// of the inputs, and what a kernel allocates and keeps is part of its results.
namespace tunectl::jit::allocator {

/// The inputs' addresses. Freeing one does nothing.
void setInputs(std::span<char> addresses);

/// Until it is called with null, blocks are cut from the zeros at `heap`, and never reused.
void allocateFrom(char* heap);

/// Whether other blocks start as zeros, so that bytes which are never written compare equal.
void setClearing(bool clearing);

/// Frees the blocks that are still allocated, and returns a hash of what they held, and of what was
/// noted.
uint64_t releaseSurvivors();

// The hooks of compiler/harness/harness.h.
void note(const char* memory, size_t bytes);
void noteBlocks(const char* memory, size_t bytes);
void clear(char* memory, size_t bytes);

void* allocate(size_t bytes);
void* allocateZeros(size_t count, size_t bytes);
void* allocateAligned(size_t alignment, size_t bytes);
int allocateAlignedInto(void** block, size_t alignment, size_t bytes);
void* reallocate(void* block, size_t bytes);
void release(void* block);

}  // namespace tunectl::jit::allocator
