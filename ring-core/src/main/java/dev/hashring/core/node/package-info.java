/** Opens and closes nodes, for the cache, the store and resharding. */
@NullMarked
package dev.hashring.core.node;

import org.jspecify.annotations.NullMarked;
