/** Registers the address scheme {@code memory}. */
@NullMarked
package dev.hashring.store.memory.provider;

import org.jspecify.annotations.NullMarked;
