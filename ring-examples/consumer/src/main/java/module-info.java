/** A consumer of the installed artifacts. It declares no dependency on a plugin module. */
module com.example.consumer {
  requires dev.hashring.core;
}
