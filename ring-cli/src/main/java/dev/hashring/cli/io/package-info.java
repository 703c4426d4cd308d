/** The command's I/O: line-oriented input, standard output, standard error and progress. */
@NullMarked
package dev.hashring.cli.io;

import org.jspecify.annotations.NullMarked;
