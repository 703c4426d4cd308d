/**
 * A sharded cache that may forget a value, and never returns one that was replaced, in any process.
 * {@code docs/cache-protocol.md} explains the protocol.
 *
 * <p>{@code RingCache} validates arguments, {@code CacheLoader} runs loaders, and a {@code
 * CacheBackend} does the rest. In the {@code ValidatingBackend}, the {@code LogSynchronizer} merges
 * the {@code TopologyLog} with the servers' copies and publishes it as a {@code TopologyView},
 * under which the {@code EntryReader}, {@code EntryWriter} and {@code EntryInvalidator} work. The
 * {@code RawBackend} serves a cache without a prefix, which shares plain values with other
 * programs.
 */
@NullMarked
package dev.hashring.core.cache;

import org.jspecify.annotations.NullMarked;
