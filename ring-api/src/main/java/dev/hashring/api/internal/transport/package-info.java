/**
 * What the Redis and memcached clients share: sockets, the connection pool and automatic
 * pipelining. {@link dev.hashring.api.internal.transport.AutoPipeliner} is the entry point, and a
 * {@link dev.hashring.api.internal.transport.ServerConnection} supplies the protocol. Not part of
 * the API.
 */
@NullMarked
package dev.hashring.api.internal.transport;

import org.jspecify.annotations.NullMarked;
