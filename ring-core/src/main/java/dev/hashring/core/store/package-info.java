/**
 * A store that shards keys over other stores, and migrates them while it is in use. {@code
 * docs/rebalancing.md} describes the protocol.
 */
@NullMarked
package dev.hashring.core.store;

import org.jspecify.annotations.NullMarked;
