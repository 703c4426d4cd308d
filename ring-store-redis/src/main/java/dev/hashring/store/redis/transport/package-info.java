/**
 * Sends commands to one Redis server: TLS, the handshake and the role check. With Redis Sentinel it
 * also follows the primary, and waits for its replicas. {@link
 * dev.hashring.store.redis.transport.RedisTransport} is the entry point. It reports each call's
 * outcome as data, and does not interpret the commands' arguments.
 */
@NullMarked
package dev.hashring.store.redis.transport;

import org.jspecify.annotations.NullMarked;
