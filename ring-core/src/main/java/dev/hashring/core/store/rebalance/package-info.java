/** Initializes a store, checks it, and migrates its keys to another ring. */
@NullMarked
package dev.hashring.core.store.rebalance;

import org.jspecify.annotations.NullMarked;
