/*! Licences: licences.txt */
import{e as a}from"./chunk-57WS2H7C.js";import"./chunk-P5NJ5JUJ.js";export{a as createMap};
