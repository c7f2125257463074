"""Java, Kotlin and other languages of the JVM."""
