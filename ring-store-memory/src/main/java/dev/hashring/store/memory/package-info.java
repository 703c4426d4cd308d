/** An in-memory node. */
@NullMarked
package dev.hashring.store.memory;

import org.jspecify.annotations.NullMarked;
