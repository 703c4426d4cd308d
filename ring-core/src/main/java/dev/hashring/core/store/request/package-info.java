/** Routes a store's requests to their owners, also during a migration. */
@NullMarked
package dev.hashring.core.store.request;

import org.jspecify.annotations.NullMarked;
