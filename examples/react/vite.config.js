import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// The page finds the API under /api, so the server needs no CORS.
const api = { target: process.env.SHOP_URL ?? "http://127.0.0.1:8000", rewrite: (path) => path.slice("/api".length) };

export default defineConfig({ plugins: [react()], server: { proxy: { "/api": api } } });
