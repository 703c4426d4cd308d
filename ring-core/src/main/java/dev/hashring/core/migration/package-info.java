/** What a store's rebalance and a reshard share: throttling, memory checks, batching and hints. */
@NullMarked
package dev.hashring.core.migration;

import org.jspecify.annotations.NullMarked;
