/** A store on a standalone Redis or Valkey server. */
@NullMarked
package dev.hashring.store.redis;

import org.jspecify.annotations.NullMarked;
